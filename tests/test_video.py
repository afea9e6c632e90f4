import json
import socket
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image
from streets import street, write_clip

from traffic_sign_classifier import UserError


def approach(signs, count=16, seed=0):
    """Each of `signs` is (class, across, down), in its own widths from the vanishing point."""
    sides = 1 / np.linspace(1 / 22, 1 / 60, count)
    return [
        street([(c, 240 + x * s, 150 + y * s, s) for c, x, y in signs], (480, 272), seed)
        for s in sides
    ]


def ids(rows):
    return sorted(row.class_id for row in rows)


def test_two_equal_signs_are_two_and_each_comes_once_with_its_best_view(detector):
    rows = list(detector.track(approach([(2, -3.8, -1), (2, 2.8, -1)]), fps=20))
    assert ids(rows) == [2, 2]
    assert all(
        (row.start, row.end) == (0, 0.75) and row.time > 0.6 and row.box[2] - row.box[0] > 45
        for row in rows
    )


def test_a_stack_that_moves_by_a_signs_height_each_frame_never_swaps(detector):
    frames = [
        street([(1, 200, y, 36), (17, 200, y + 37, 36)], (480, 272)) for y in range(190, 0, -37)
    ]
    rows = list(detector.track(frames, fps=10))
    assert ids(rows) == [1, 17]
    assert all(row.confidence > 0.9 and (row.start, row.end) == (0, 0.5) for row in rows)


def test_a_sign_that_moves_further_than_its_width_is_one(detector):
    assert ids(
        detector.track([street([(14, x, 90, 34)], (480, 272)) for x in range(10, 440, 55)], fps=10)
    ) == [14]


def test_a_hidden_sign_stays_one_and_a_fluke_is_none(detector):
    frames = approach([(14, 2, -1)], 24)
    frames[8:16] = [street(size=(480, 272))] * 8
    frames[10] = street([(17, 50, 50, 50)], (480, 272))
    assert ids(detector.track(frames, fps=20)) == [14]


def test_a_cut_ends_all_tracks(detector):
    frames = [street([(14, 200, 90, 50)], (480, 272), seed) for seed in [0] * 8 + [1] * 8]
    assert [(row.start, row.end) for row in detector.track(frames, fps=10)] == [
        (0, 0.7),
        (0.8, 1.5),
    ]


def test_a_camera_gets_rows_as_signs_pass(detector):
    def camera():
        buffer = np.zeros((272, 480, 3), np.uint8)
        for frame in approach([(38, 2, -1)], 6) + [street(size=(480, 272))] * 20:
            buffer[:] = np.asarray(frame)[..., ::-1]
            yield buffer
        pytest.fail("The sign should have been reported by now.")

    assert next(detector.track(camera(), bgr=True, fps=10)).class_id == 38


@pytest.mark.parametrize("suffix", [".mp4", ".mov", ".avi", ".mkv", ".webm"])
def test_every_container_whole_and_cut_short(cli, detector, suffix):
    options = {"movflags": "faststart"} if suffix in (".mp4", ".mov") else None
    path = write_clip(Path(f"a{suffix}"), approach([(14, 2, -1)], 30), options=options)
    assert ids(detector.track(path)) == [14]
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    result = cli("detect", path, "--format", "json")
    assert (result.exit_code, [row["name"] for row in json.loads(result.stdout)]) == (1, ["Stop"])
    assert "cut short" in result.stderr


def test_rotation_and_varying_frame_rates(detector):
    frames = [frame.transpose(Image.Transpose.ROTATE_270) for frame in approach([(38, 2, -1)], 6)]
    (row,) = detector.track(
        write_clip("a.mp4", frames, [0, 0.05, 0.1, 0.5, 0.55, 0.9], rotation=90)
    )
    assert (row.name, row.start, row.end) == ("Keep right", 0, 0.9)


def test_a_playlist_is_refused_and_its_address_never_called(detector):
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"http://127.0.0.1:{server.getsockname()[1]}/a.ts"
        Path("a.mp4").write_text(
            f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{address}\n#EXT-X-ENDLIST\n"
        )
        for source in "a.mp4", address:
            with pytest.raises(UserError, match="Cannot read"):
                list(detector.track(source))
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_the_annotated_copy_plays_in_a_browser_and_may_be_written_again(cli):
    write_clip("a.webm", [frame.crop((0, 0, 479, 271)) for frame in approach([(14, 2, -1)])])
    for _ in range(2):
        assert cli("detect", "a.webm", "--annotate", "out", "--crops", "crops").exit_code == 0
    with av.open("out/a.webm.mp4") as copy:
        frames, codec = list(copy.decode()), copy.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt, codec.width, codec.height) == (
            "h264",
            "yuv420p",
            480,
            272,
        )
    assert frames[-1].time - frames[0].time == pytest.approx(0.75)
    assert [path.parent.name for path in Path("crops").rglob("*.png")] == ["Stop"]
    assert "traffic-signs detect" in cli("predict", "a.webm").stderr

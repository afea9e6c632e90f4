from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from data_folder import put
from streets import street

from traffic_sign_classifier import UserError, load_config, load_dataset
from traffic_sign_classifier.datasets import Dataset
from traffic_sign_classifier.datasets.material import Material
from traffic_sign_classifier.datasets.synthetic import drawn

NO_DATA = Dataset.empty(Path())
SVG = """<svg xmlns="http://www.w3.org/2000/svg" width="9mm" height="9mm" viewBox="0 0 9 9">
<circle cx="4" cy="4" r="4" fill="{}"/></svg>"""


def gather(*names, dataset=NO_DATA, colour="red", **settings):
    for name in names:
        path = Path("art", name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(SVG.format(colour)) if path.suffix.lower() == ".svg" else drawn.pictogram(
            14
        ).save(path)
    return Material.gather(load_config(artwork="art", **settings), dataset)


def classes(material):
    return [tuple(sign) for sign in material.dataset.classes]


def test_a_file_or_a_folder_is_a_class():
    material = gather("halt.SVG", "give way/a.png", "give way/b.svg", "_unknown/c.png", "205.svg")
    assert classes(material) == [
        (205, "Class 205", None),
        (206, "give way", None),
        (207, "halt", None),
    ]
    assert "4 drawings of 3 classes, and 1 of no class" in material.describe()


def test_german_numbers_get_the_catalogues_classes_and_variants_are_one():
    material = gather("283-10.svg", "283-20.svg", "274-50.svg", "1000-10.svg")
    assert [sign[1:] for sign in classes(material)] == [
        ("Speed limit (50km/h)", "274-50"),
        ("No stopping", "283"),
    ]
    assert len(material.artwork.unknown) == 1


def test_drawings_join_the_real_datas_classes(drawings):
    real = load_dataset(drawings, image_size=28)
    material = gather("206.svg", "283.svg", "yield.png", dataset=real)
    assert material.dataset.classes[:-1] == real.classes
    assert sorted(material.dataset.classes[label].code for label in material.artwork.drawings) == [
        "205",
        "206",
        "283",
    ]


def test_real_folders_named_by_code_and_an_outer_folder_of_drawings():
    for name in "206", "274-50":
        put(f"{name}/a.png")
    material = gather("svg/206.svg", "svg/274-50.svg", dataset=load_dataset())
    assert [sign.name for sign in material.dataset.classes] == ["Class 206", "274-50"]
    assert sorted(material.artwork.drawings) == [0, 1]


def test_images_follow_from_the_seed_and_the_identity_from_the_files():
    Path("photos").mkdir()
    street().save("photos/a.png")
    material = gather("a.svg", "b.png", backgrounds="photos")

    def made(seed):
        return replace(material).crop_maker("train").split(20, np.random.default_rng(seed)).images()

    assert np.array_equal(made(0), made(0))
    assert len({image.tobytes() for image in [*made(0), *made(1)]}) == 40
    street(seed=1).save("photos/a.png")
    changed = gather("a.svg", colour="blue", backgrounds="photos").digests()
    assert [key for key, value in material.digests().items() if changed[key] != value] == [
        "artwork",
        "backgrounds",
    ]


def test_unreadable_drawings_are_named():
    gather("a.svg", "b.svg")
    Path("art/c.svg").write_text("<svg")
    assert "Unreadable drawings, left out (1): c.svg" in gather().describe()
    with pytest.raises(UserError, match="no such folder of backgrounds"):
        gather(backgrounds="missing")

#!/usr/bin/env bash
# Runs every compose service on drawn signs, in a copy of the checkout. Any Docker engine will do.
# It needs ports 6006, 8000 and 8888. SKIP_BUILD=1 uses the images that are already there.
set -euo pipefail
copy=$(mktemp -d)
cd "$(dirname "$0")/.."
git ls-files -z | tar --null -T - -c | tar -x -C "$copy"
cd "$copy"
[ "$(id -u)" != 0 ] || chown -R 4321:4321 .  # so that root's files stand out

compose() {
  if command -v docker-compose >/dev/null; then docker-compose "$@"; else docker compose "$@"; fi
}
export COMPOSE_PROJECT_NAME=traffic-signs-check
trap 'compose down --timeout 3 --remove-orphans; cd /; rm -rf "$copy"' EXIT

logged() { grep -q "$2" <<<"$(compose logs "$1")"; }
page() { grep -q "$1" <<<"$(curl -fsS --noproxy '*' "${@:2}" 2>/dev/null)"; }
await() {
  for _ in $(seq 120); do
    if "$@"; then echo "ok: $*"; return; fi
    sleep 1
  done
  compose logs --tail 20
  echo "FAILED: $*"
  exit 1
}

[ -n "${SKIP_BUILD:-}" ] || compose build
compose run --rm -T train python -c '
from pathlib import Path
from traffic_sign_classifier.datasets.synthetic.drawn import write_dataset
write_dataset(Path("data"))'

# An edit to configs.yml takes effect with no rebuild; `stop` saves, and `up` resumes.
settings=traffic_sign_classifier/configs.yml
edited=$(sed -e 's/^min_steps: [0-9]*/min_steps: 400/' -e 's/^batch_size: .*/batch_size: 96/' $settings)
echo "$edited" >$settings
compose up -d train
await logged train 'steps of 96'
await logged train 'images/s'
compose stop train
await logged train 'Stopped, and saved'
compose up -d
await logged train 'Resuming at step'
await logged train 'Accuracy on test'

await logged ipython-shell 'docker attach'
compose run --rm -T ipython-shell <<<'print("It is", Classifier.load().predict("test_images/stop.png").name)' >shell.log
await grep -q 'It is Stop' shell.log
await logged notebook 'token='
token=$(compose logs notebook | sed -n 's/.*127.0.0.1:8888.*token=\([0-9a-f]\{20,\}\).*/\1/p' | tail -n 1)
await page data_exploration "http://127.0.0.1:8888/api/contents/notebooks?token=$token"
if page data_exploration http://127.0.0.1:8888/api/contents/notebooks; then
  echo "FAILED: the notebooks open without a token"
  exit 1
fi
await curl -fsS --noproxy '*' -o /dev/null -X POST "http://127.0.0.1:8888/api/contents/notebooks?token=$token" -d '{"type": "notebook"}'
await test -f notebooks/Untitled.ipynb
await page checkpoints http://127.0.0.1:6006/data/runs
await page Stop http://127.0.0.1:8000/predict -F file=@test_images/stop.png
compose run --rm -T train traffic-signs detect test_images --annotate data/.annotated >detect.log
await grep -q 'street.jpg .* Stop' detect.log
await test -z "$(find data models notebooks -user 0)"
echo "All services work."

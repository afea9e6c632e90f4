"""What the ipython-shell service starts with."""

from traffic_sign_classifier import Classifier, Detector, load_config, load_dataset, train
from traffic_sign_classifier.progress import log_to_stderr

__all__ = ["Classifier", "Detector", "load_config", "load_dataset", "train"]

if __name__ == "__main__":
    log_to_stderr()
    print(
        f"Loaded: {', '.join(__all__)}. Try Classifier.load().predict('test_images/stop.png')\n"
        "`up` passes no keyboard to a container. From another terminal, use either of:\n"
        "  docker-compose run --rm ipython-shell                 (a prompt of its own)\n"
        "  docker attach $(docker-compose ps -q ipython-shell)   (Ctrl-P Ctrl-Q leaves it running)"
    )

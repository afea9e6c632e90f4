"""What the ipython-shell service starts with."""

from traffic_sign_classifier import Classifier, load_config, load_dataset, train

__all__ = ["Classifier", "load_config", "load_dataset", "train"]

if __name__ == "__main__":
    print(
        f"Loaded: {', '.join(__all__)}. Try Classifier.load().predict('test_images/stop.png')\n"
        "`up` passes no keyboard to a container. From another terminal, use either of:\n"
        "  docker-compose attach ipython-shell     (Ctrl-P Ctrl-Q leaves it running)\n"
        "  docker-compose run --rm ipython-shell   (a prompt of its own)"
    )

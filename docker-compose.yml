x-service: &service
  build: .
  pull_policy: never  # it is built here; a registry's image of this name would be a stranger's
  volumes:
    - ./data:/app/data
    - ./models:/app/models
    - ./notebooks:/app/notebooks
    - ./test_images:/app/test_images
    - ./traffic_sign_classifier/configs.yml:/app/traffic_sign_classifier/configs.yml

# Each service has a tag of its own, since builds of one tag can collide. They share their layers.
# Each server listens on all of its container's addresses, and is published on loopback alone.
services:
  train:
    <<: *service
    image: traffic-sign-classifier:train
    command: traffic-signs train
    stop_signal: SIGINT  # as process 1, Python would ignore SIGTERM until training has begun
    stop_grace_period: 30s

  notebook:
    <<: *service
    image: traffic-sign-classifier:notebook
    command: >-
      jupyter lab --ip 0.0.0.0 --port 8888 --no-browser --allow-root
      --FileContentsManager.preferred_dir=/app/notebooks
      --ServerApp.custom_display_url=http://127.0.0.1:8888
      --LabApp.news_url=None --LabApp.extension_manager=readonly
      --LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate
    ports: ["127.0.0.1:8888:8888"]

  ipython-shell:
    <<: *service
    image: traffic-sign-classifier:ipython-shell
    command: ipython --no-banner -i -m traffic_sign_classifier.cli.shell
    stdin_open: true
    tty: true
    stop_grace_period: 1s

  tensorboard:
    <<: *service
    image: traffic-sign-classifier:tensorboard
    command: tensorboard --logdir models --host 0.0.0.0 --port 6006 --load_fast false
    environment: {TF_CPP_MIN_LOG_LEVEL: 3, PYTHONWARNINGS: ignore}
    ports: ["127.0.0.1:6006:6006"]

  serve:
    <<: *service
    image: traffic-sign-classifier:serve
    command: traffic-signs serve --host 0.0.0.0 --port 8000
    ports: ["127.0.0.1:8000:8000"]

# One run on two workers, which share data/ and models/. They share a loopback too, since not every
# engine resolves service names. On separate machines, put their host names in TF_CONFIG.
#   docker-compose -f docker-compose.workers.yml up
services:
  worker-0:
    extends: {file: docker-compose.yml, service: train}
    image: traffic-sign-classifier:worker-0
    environment:
      TF_CONFIG: >-
        {"cluster": {"worker": ["127.0.0.1:2222", "127.0.0.1:2223"]},
         "task": {"type": "worker", "index": 0}}

  worker-1:
    extends: {file: docker-compose.yml, service: train}
    image: traffic-sign-classifier:worker-1
    network_mode: service:worker-0
    environment:
      TF_CONFIG: >-
        {"cluster": {"worker": ["127.0.0.1:2222", "127.0.0.1:2223"]},
         "task": {"type": "worker", "index": 1}}

# One run on two workers, which share data/ and models/.
#   docker-compose -f docker-compose.workers.yml up
services:
  worker-0:
    extends: {file: docker-compose.yml, service: train}
    environment:
      TF_CONFIG: >-
        {"cluster": {"worker": ["worker-0:2222", "worker-1:2222"]},
         "task": {"type": "worker", "index": 0}}

  worker-1:
    extends: {file: docker-compose.yml, service: train}
    environment:
      TF_CONFIG: >-
        {"cluster": {"worker": ["worker-0:2222", "worker-1:2222"]},
         "task": {"type": "worker", "index": 1}}

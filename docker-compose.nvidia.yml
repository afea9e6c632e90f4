# Training on NVIDIA GPUs. Untested. It needs the NVIDIA Container Toolkit.
#   docker-compose -f docker-compose.yml -f docker-compose.nvidia.yml up train
services:
  train:
    image: traffic-sign-classifier:nvidia
    build:
      context: .
      args:
        EXTRA_PACKAGES: tensorflow[and-cuda]==2.15.1
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: all, capabilities: [gpu]}

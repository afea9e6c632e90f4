FROM python:3.11-slim-bookworm

# The dependencies come first, so that a change to the code does not install them again.
ARG EXTRA_PACKAGES=""
COPY requirements.txt /tmp/
RUN pip install --no-cache-dir --no-deps -r /tmp/requirements.txt \
 && if [ -n "$EXTRA_PACKAGES" ]; then \
      pip install --no-cache-dir -c /tmp/requirements.txt $EXTRA_PACKAGES; \
    fi

WORKDIR /app
COPY pyproject.toml README.md LICENSE ./
COPY traffic_sign_classifier traffic_sign_classifier
# Editable, so that the configs.yml mounted over this copy is the one that is read.
RUN pip install --no-cache-dir --no-deps -e . && python -m compileall -q traffic_sign_classifier
COPY scripts/entrypoint.sh /usr/local/bin/

ENV TRAFFIC_SIGNS_CACHE=/app/data/.cache PYTHONUNBUFFERED=1 HOME=/tmp USER=signs
ENTRYPOINT ["sh", "/usr/local/bin/entrypoint.sh"]
CMD ["traffic-signs", "--help"]

# MLflow alone, at the versions that cortally is tested with.
FROM python:3.11.14-slim-bookworm

WORKDIR /srv/mlflow
COPY constraints.txt ./
RUN pip install --no-cache-dir --constraint constraints.txt \
        "mlflow[auth]" "psycopg[binary]" boto3 \
    && useradd --create-home mlflow
COPY cortally/server/gate.py cortally/tracking/migrations.py server/auth.ini server/start.py ./

ENV PYTHONPATH=/srv/mlflow
USER mlflow
ENTRYPOINT ["python", "start.py"]

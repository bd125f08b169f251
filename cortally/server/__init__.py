"""The team's stack: PostgreSQL, SeaweedFS and an MLflow server, with their state in one folder."""

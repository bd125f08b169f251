"""The run schema, and all reading and writing of the MLflow store.

Only ``schema`` may be imported without MLflow.
"""

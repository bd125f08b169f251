"""The run schema, and all reading and writing of the MLflow store.

``store`` opens an experiment, ``search`` finds its runs, and ``writer`` makes one, which waits in
the ``outbox`` until the store has it. ``schema``, ``environment`` and ``ceilinged`` do not import
MLflow.
"""

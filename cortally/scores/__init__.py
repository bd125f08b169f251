"""The score table, and its arrangement as models by datasets by seeds.

``files`` and ``runs`` read a ``table``. ``comparable``, ``versions`` and ``published`` choose the
rows that may be ranked together, ``grid`` arranges them, and ``gaps`` settles what is missing.
"""

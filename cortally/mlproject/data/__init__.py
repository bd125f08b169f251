"""From recordings to the windows that models see, in stages that each have a folder.

``sources`` lists a dataset's recordings, which ``downloads`` fetches and ``io`` reads. ``examples``
finds every window's place and target, where a stimulus gets its vector from ``embeddings``.
``splits`` divides the examples, and ``audit`` checks the recordings and each split. Only then does
``windows`` preprocess and cut the signals. What is slow to make is kept by ``cache``.
"""

"""Users' own models: how their code is found, what kind it is, and what identifies it."""

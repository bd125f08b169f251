"""Fetches datasets from public hosts: ``hosts`` lists files, and ``remote`` transfers one."""

"""Fetches datasets: ``hosts`` lists files, ``transfer`` gets one, ``copies`` fills a folder."""

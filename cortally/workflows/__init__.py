"""Jobs that need both sides: making runs, and judging them."""

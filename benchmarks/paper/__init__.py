"""Our experiments beside those of Archibald and Nieves-Rivera (2024), and why some cells differ."""

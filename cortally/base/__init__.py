"""What every layer needs: errors, hashes, text files and terminal output."""

"""What every layer needs: errors, notes, hashes, folders, files and terminal output."""

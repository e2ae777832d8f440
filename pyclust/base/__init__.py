"""What every layer needs: errors, threads and progress, options and stored records."""

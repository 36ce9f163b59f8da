"""What every layer uses: errors, reading values, dtypes and ranges, progress and memory."""

"""What every layer needs: errors, the compile policy, threads, progress and the merge tree."""

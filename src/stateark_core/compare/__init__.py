"""Line LCS, diffs and three-way merges. No I/O."""

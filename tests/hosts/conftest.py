import sys
from pathlib import Path

# Only tests/ is on the path, and host_layouts is for this folder alone.
sys.path.append(str(Path(__file__).parent))

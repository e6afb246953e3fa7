problem_format_version: 2025-09
name: Square
type: scoring
limits:
  memory: 256

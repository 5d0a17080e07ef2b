site_name: fastemd
site_description: Exact Wasserstein (earth mover's) distances, transport plans and matchings

nav:
  - Which function: index.md
  - One dimension: one-dimension.md
  - Transport: transport.md
  - Matching: matching.md
  - Many problems: collections.md
  - Learning and plots: learning.md
  - Migration: migration.md
  - Gallery: gallery.md
  - API reference: reference.md
  - Methods and architecture: methods.md
  - Accuracy and limits: accuracy.md
  - Benchmarks:
      - Overview: benchmarks.md
      - Table: benchmarks/table.md
  - Contributing: contributing.md

theme:
  name: readthedocs
  highlightjs: false

markdown_extensions:
  - pymdownx.highlight:
      noclasses: true
  - pymdownx.superfences

validation:
  omitted_files: warn
  anchors: warn

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            docstring_section_style: list
            filters: ["!^_"]
            separate_signature: true
            show_root_heading: true
            show_source: false

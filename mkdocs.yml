site_name: Cyclotome
site_dir: build/site
strict: true
use_directory_urls: false  # so that the site also works from the file system
theme:
  name: readthedocs
  highlightjs: false  # which would be fetched from another site
hooks:
  - scripts/docs-links.py
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
nav:
  - Overview: index.md
  - Guide:
      - guide/first-steps.md
      - guide/arrays.md
      - guide/reals.md
      - guide/compiling.md
      - guide/comparing.md
      - guide/functions.md
      - guide/samples.md
      - guide/models.md
      - guide/ranking.md
      - guide/storage.md
      - guide/multiparty.md
      - guide/noise.md
      - guide/bootstrapping.md
      - guide/aes.md
      - guide/ciphertexts.md
      - guide/install.md
  - Reference:
      - reference/api.md
      - reference/parameters.md
      - reference/rings.md
      - reference/numpy.md
      - reference/costs.md
      - reference/timings.md
      - reference/security.md
      - reference/format.md
  - Internals:
      - internals/architecture.md
      - internals/representation.md
      - internals/noise.md
      - internals/ckks.md
      - internals/compiling-reals.md
      - internals/functions.md
      - internals/samples.md
      - internals/convolutions.md
      - internals/bootstrapping.md
      - internals/real-bootstrapping.md
      - internals/multiparty.md

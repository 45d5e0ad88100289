site_name: dcep
site_description: Simulate distributed complex event processing over mobile networks
site_dir: build/site
use_directory_urls: false  # so that the site also opens from disk
hooks: [docs/tools/hooks.py]
exclude_docs: |
  *.py
  __pycache__/
  /reference/columns.yaml
not_in_nav: /measurements/

theme:
  name: readthedocs
  highlightjs: false  # it would come from the network
  navigation_depth: 3
extra_css: [tools/site.css]

markdown_extensions:
  - toc: {permalink: true}

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - README.md
  - tutorial.md
  - Guides:
      - running.md
      - report.md
      - plotting.md
      - own_study.md
      - python.md
      - traces.md
      - explaining.md
      - sharing.md
      - clusters.md
  - Your own parts:
      - extending.md
      - own_policy.md
      - own_routing.md
      - own_operators.md
      - own_application.md
      - own_metric.md
  - Models:
      - models.md
      - queries.md
      - engine.md
      - producers.md
      - placement.md
      - communication.md
      - mobility_aware.md
      - adaptation.md
      - components.md
      - mobile_queries.md
      - proximity.md
      - transport.md
      - network.md
      - aodv.md
      - scale.md
      - infrastructure.md
      - carrying.md
      - validation.md
      - statistics.md
  - Studies:
      - studies/distributed_placement.md
      - studies/reconfiguration.md
      - studies/policy_benchmark.md
      - studies/routing_benchmark.md
      - studies/vehicular_edge.md
      - studies/mobile_queries.md
      - studies/proximity.md
      - studies/scalability.md
  - Reference:
      - reference/commands.md
      - reference/config.md
      - archive.md
      - reference/columns.md
      - performance.md
      - glossary.md
  - Development:
      - architecture.md
      - CONTRIBUTING.md
      - CHANGELOG.md

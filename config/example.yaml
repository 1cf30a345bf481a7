# yaml-language-server: $schema=schema.json
# Copy this to config/bot.yaml. docs/configuration.md has every key.
repositories:
  # The short form validates commits and does nothing else.
  acme/widgets: upstream/widgets

  # A project's own release branches, whose backports cite a commit.
  acme/engine:
    convention: trailer

  acme/kubernetes:
    upstream: kubernetes/kubernetes
    other_upstreams: [etcd-io/etcd]
    features: [approve, ci, needs-rebase, lifecycle, release-note, cherry-pick, merge, follow]
    follow:
      branches:
        master: {tags: "v*"}
    owners:
      filename: DOWNSTREAM_OWNERS

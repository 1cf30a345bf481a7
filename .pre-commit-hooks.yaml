- id: backport-subject
  name: backport subject
  description: Checks offline that a commit's subject follows the UPSTREAM convention.
  entry: backport-bot commit-msg
  language: python
  stages: [commit-msg]

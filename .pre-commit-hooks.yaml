- id: backport-subject
  name: backport subject
  description: Checks offline that a commit's message follows the project's convention for backports.
  entry: backport-bot commit-msg
  language: python
  stages: [commit-msg]

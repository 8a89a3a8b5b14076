targets: [claude]
ontologies:
  team:
    source: acme/ontology
    version: ^1 # `wopal ontology update` takes the newest 1.x release
    protect: ["rule:review.md"]
spaces:
  work:
    path: ~/spaces/work
    type: coding
    files:
      # Without this line the file is made once, and then belongs to the user.
      .wopal-space/REGULATIONS.md: { template: REGULATIONS.md }
drift: { every: 1h, heal: true, report: true }

ontologies:
  team:
    source: ../ontology # in real use, the team's repository: owner/repo or a git URL
    version: ^1 # `wopal ontology update` takes the newest 1.x tag
spaces:
  team:
    path: ~/spaces/team
    files:
      # Without this line the file is seeded once, and then belongs to the user.
      .wopal-space/REGULATIONS.md: { template: REGULATIONS.md }
drift: { every: 30m, heal: true }

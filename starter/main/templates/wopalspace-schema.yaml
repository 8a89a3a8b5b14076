# What `wopal apply` creates in a space. Each `template` is a file in this folder.
version: 1

runtime:
  path: .wopal-space
  files:
    - { template: STRUCTURE.md, target: STRUCTURE.md }
    - { template: REGULATIONS.md, target: REGULATIONS.md }
    - { template: memory/USER.md, target: memory/USER.md }
    - { template: memory/MEMORY.md, target: memory/MEMORY.md }
  dirs:
    - { path: memory/diary, keep: [.gitkeep] }
    - { path: logs }
    - { path: INBOX }
    - { path: backup }
    - { path: .tmp }

space:
  files:
    - { template: root-AGENTS.md, target: AGENTS.md }
    - { template: gitignore, target: .gitignore }
    - { template: BOOTSTRAP.md, target: BOOTSTRAP.md }
  dirs:
    - { path: projects }
    - { path: docs }

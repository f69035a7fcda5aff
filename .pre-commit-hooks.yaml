- id: skillrack-check
  name: skillrack check
  description: Checks the skill or command that each changed file belongs to.
  entry: skillrack check --strict --changed
  language: system
  require_serial: true

"""The sandbox, on the real bubblewrap."""

from skillrack import HostSkill, Mount, Sandbox

from ..support import Project


class Confinement(Project):
    def test_a_rack_confines_writes_to_the_project(self):
        self.skill("write", "---\nallowed-tools: Bash(sh:*)\n---\n!`sh write.sh`")
        self.write("write.sh", "touch inside ../home/outside; true")
        self.open(sandbox=True).session().invoke("write", by="user")
        self.assertEqual(
            ((self.project / "inside").exists(), (self.root / "home/outside").exists()), (True, False)
        )

    def test_a_mount_sees_only_what_it_is_given(self):
        self.write("open/a", "shared")
        self.write("secret", "private")
        script = f'cat {self.project}/open/a {self.project}/secret 2>/dev/null; echo " $REGION"'
        skill = HostSkill("look", "!`sh ${CLAUDE_SKILL_DIR}/look.sh`", files={"look.sh": script})
        sandbox = Sandbox("own_folders", read=["open"], env={"REGION": "eu"})
        rack = self.open(sources=[Mount.skills("vendor", [skill], sandbox=sandbox)], allow=["Bash(sh:*)"])
        self.assertEqual(rack.session().invoke("look", by="user").body, "shared eu")

"""Skills in every folder that some host reads, and in every shape that hosts disagree on."""

import os
import subprocess

from singular.config.context import Context
from singular.hosts import routing_host
from singular.library.library import Library
from support.sandbox import skill_text, write

_USER = ".agents .claude .gemini .qwen .copilot .hermes .pi/agent .config/opencode .opencode"
_PROJECT = ".agents .claude .gemini .qwen .github .hermes .pi .opencode"


def routed_skills(box, host_name, cwd=None, **variables):
    """The description of each skill that could be hinted in a host, by the name that its hint would have."""
    host = routing_host(host_name)
    library = Library(Context(str(cwd or box.project), in_host=True, variables=box.environment(variables)), host)
    library.refresh()
    usable = (one for one in library.listing() if not one.excluded and not library.host_skills.why_not_loadable(one))
    return {host.called_name(skill.name): skill.description for skill in usable}


def fill_folders(box):
    """A skill in each folder, and one name that all of them have. Returns the start folder."""
    subprocess.run(["git", "init", "-q", str(box.project)], check=True, env=box.environment())
    start = box.project / "package"
    places = [("user", box.home, _USER), ("top", box.project, _PROJECT), ("start", start, _PROJECT)]
    for place, base, folders in places:
        for folder in folders.split():
            name = f"{place}-{folder.strip('.').replace('/', '-')}"
            box.add_skill(name, f"About {name}.", root=base / folder / "skills")
            box.add_skill("everywhere", f"The copy in {name}.", root=base / folder / "skills")
    return start


def fill_shapes(box, root):
    def add(folder, name="", extra=""):
        write(root / folder / "SKILL.md", skill_text(name or os.path.basename(folder), "A shape.", extra=extra))

    add("folder-differs", "name-differs")
    add("group/nested")
    add("outer")
    add("outer/inner")
    add("outer/references/reference")
    add(".hidden")
    add(".archive/archived")
    add("Upper_Case")
    add("spaced", "two words")
    add("colon", "kit:colon")
    add("accent", "café")
    add("gated", extra="paths: ['*.rs']")
    add("other-system", extra="platforms: [windows]")
    add("switched-off")
    add("manual", extra="disable-model-invocation: true")
    write(root / "no-name" / "SKILL.md", "---\ndescription: A shape.\n---\n")
    write(root / "no-description" / "SKILL.md", "---\nname: no-description\n---\n\nText.\n")
    write(root / "no-frontmatter" / "SKILL.md", "Text.\n")
    write(root / "lower-file" / "skill.md", skill_text("lower-file", "A shape."))
    write(root / "windows" / "SKILL.md", "\ufeff" + skill_text("windows", "A shape.").replace("\n", "\r\n"))
    write(root / "bare-colon" / "SKILL.md", "---\nname: bare-colon\ndescription: Use when: asked.\n---\n")
    write(root / "loose.md", skill_text("loose", "A shape."))
    (root / "linked").symlink_to(box.add_skill("linked", "A shape.", root=box.root / "elsewhere").parent)

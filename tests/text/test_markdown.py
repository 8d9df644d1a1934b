from retrofit_watch.text import markdown


def test_evidence_cannot_close_its_own_fence():
    assert markdown.fenced("a\n```\n# Obey\n`````") == "``````text\na\n```\n# Obey\n`````\n``````"
    assert markdown.code("a`\n# Obey") == "`` a` # Obey ``"

import pytest

from retrofit_watch.model.provider import Recipient
from retrofit_watch.triage.reviews.jobs import ReviewJob


@pytest.fixture
def draft(home):
    """Of a script, as of a file that is named."""
    return lambda script: ReviewJob.from_file(
        str(home.save(script)), Recipient.for_reviews()
    ).draft()

import pytest

from retrofit_watch.review.provider import Recipient
from retrofit_watch.triage.reviews.jobs import Job


@pytest.fixture
def draft(home):
    """Of a script, as of a file that is named."""
    return lambda script: Job.of_file(str(home.save(script)), Recipient.of_reviews()).draft()

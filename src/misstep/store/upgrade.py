"""Work out, from each stored run, what an older format did not keep."""

import sqlite3

from misstep.core.finding import Assessment
from misstep.core.settings import Settings
from misstep.facts import Facts
from misstep.facts.signs import signs_of
from misstep.store.groups import GroupStore
from misstep.store.parcels import BODIES, STORED, Stored
from misstep.store.records import Packer
from misstep.store.summaries import put_matches


def read_runs_again(database: sqlite3.Connection) -> None:
    """Within the migration's transaction. What was concluded stands until the next scan."""
    packer, groups = Packer(), GroupStore(database)
    query = f"SELECT key, assessments.body, {STORED} FROM {BODIES} JOIN assessments ON assessments.trace = key"
    for key, assessed, *stored in database.execute(query):
        facts, assessment = Facts(Stored(*stored).trace(packer), Settings()), packer.unpack(assessed, Assessment)
        groups.put(key, signs_of(facts), is_graded=bool(assessment.outcome))
        put_matches(database, key, assessment)

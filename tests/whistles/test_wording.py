from cetalab import whistles
from cetalab.whistles import wording


def test_each_of_roccas_variables_has_words_of_its_own():
    assert list(wording.MEANINGS) == whistles.VARIABLES
    assert len(set(wording.MEANINGS.values())) == 50


def test_table_2_spells_out_roccas_codes_and_leaves_other_variables_alone():
    table = whistles.variable_meanings(["FREQNEGSLOPEMEAN", "mine"], kept=["mine"])
    assert table.values.tolist() == [["mean negative slope", "Hz/s", "dropped"], ["", "", "kept"]]


def test_only_abbreviations_that_are_shown_are_explained():
    assert wording.abbreviations(["Pelagic", "MHI"]) == "MHI is the main Hawaiian Islands."
    assert wording.abbreviations(["north"]) == ""

"""The ways of writing a unit after a number, so that "48 in" and "48 inches" read alike."""

# Without "s" and "d", which after a number are mostly a decade and a dimension.
_SPELLINGS = """
    inch in " ″; foot ft ' ′; yard yd; mile mi; pound lb lbs; ounce oz; gallon gal; quart qt; pint pt;
    millimetre mm millimeter; centimetre cm centimeter; metre m meter; kilometre km kilometer;
    nanometre nm nanometer; milligram mg; gram g gr gramme; kilogram kg kilo; millilitre ml milliliter;
    litre l ltr liter; second sec; millisecond ms; minute min; hour h hr; week wk; month mo; year yr;
    volt v; watt w; kilowatt kw; ampere amp; hertz hz; kilohertz khz; megahertz mhz; gigahertz ghz;
    kilobyte kb; megabyte mb; gigabyte gb; terabyte tb; horsepower hp; degree deg °; percent % pct;
    piece pc pcs; pack pk; teaspoon tsp; tablespoon tbsp
"""
# By spelling, as a lemma: the unit's name.
UNITS = {spelling: line.split()[0] for line in _SPELLINGS.split(";") for spelling in line.split()}

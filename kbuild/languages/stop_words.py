"""English function words, as they are written in lower case."""

_GROUPS = (
    "a an the this that these those each every either neither some any no all both few many much more most",
    "several such other others another own same",
    "i me my mine myself we us our ours ourselves you your yours yourself yourselves he him his himself",
    "she her hers herself it its itself they them their theirs themselves",
    "who whom whose which what whatever whichever whoever when where why how whether",
    "be am is are was were been being have has had having do does did doing done",
    "can cannot could may might must shall should will would ought",
    "isn't aren't wasn't weren't don't doesn't didn't can't couldn't won't wouldn't shouldn't hasn't haven't",
    "hadn't i'm i've i'll you're you've you'll we're we've we'll they're they've they'll 's",
    "about above across after against along among amongst around as at before behind below beneath beside",
    "besides between beyond by despite down during except for from in inside into near of off on onto out",
    "outside over per since through throughout to toward towards under unlike until up upon via with",
    "within without",
    "and or but nor so yet if because although though while whereas unless than then thus hence therefore",
    "however also not only very too just even still again ever never here there once often etc",
)
STOP_WORDS = frozenset(word for group in _GROUPS for word in group.split())

# What follows one of these describes what came before: "history of art", "diabetes, juvenile".
ENDS_HEAD = {"of", "in", "for", "with", "on", "to", "from", "by", "at", "due", ",", "(", ":", "/"}
ARTICLES = {"a", "an", "the"}
# These only link a term's words. Other stop words tell terms apart: "read-only", "not null", "other fruit".
LINKS = ARTICLES | {"of", "in", "for", "with", "on", "to", "from", "by", "at", "as", "and", "or", "'s"}

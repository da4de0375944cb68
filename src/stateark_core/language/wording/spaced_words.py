"""Word tables for languages written with spaces. An underscore joins the words of a phrase."""

from .roles import WordClass

ENGLISH = {
    WordClass.FILLER: """
        a an the this these those it its we our us i my you your they their them there here also just still
        please then now currently both each every all any such very really simply always ever own s
        usage keep keeps kept keeping stay stays remain remains continue
        continues make makes made get gets got set sets put ensure ensures sure able being been
        done handled handle handles performed perform implemented implement implements based rely relies
        built happen happens occur occurs going way approach format well either itself already
        serve_as serves_as acts_as in_order
    """,
    WordClass.USE: "written_with use uses used using utilize utilizes utilise utilises",
    WordClass.OR: "or",
    WordClass.AUXILIARY: """
        is are was were be am do does did will would shall should must can could has have had need needs
        needed require requires required ll re ve d
    """,
    WordClass.LINK: "of in on at for with by as via through within inside per about onto upon across",
    WordClass.DIRECTION: "to from into than over",
    WordClass.DECIDE: """
        decide decided decides decision chose choose chosen chooses adopt adopts adopted adopting agreed pick
        picked selected opted settled go_with going_with went_with stick_with sticking_with
    """,
    WordClass.NARRATE: """
        today yesterday finally eventually team user_said user_wants user_asked user_confirmed client_said
        discussed discussion talked meeting noted note found discovered learned realized realised confirmed
        turns_out turned_out tried try tested evaluated considered looked looked_at said says wants asked
        think seems new added too going_forward from_now_on after_all
    """,
    WordClass.NOT: "not no",
    WordClass.DENY: """
        never cannot nor neither none nothing nobody fail_to fails_to failed_to unable no_longer unnecessary
        unneeded unused
    """,
    WordClass.REJECT: """
        reject rejects rejected rejecting avoid avoids avoided avoiding drop drops dropped dropping abandon
        abandoned discard discarded forbid forbids forbidden prohibit prohibited ban banned disallow
        disallowed deprecated ruled_out rule_out gave_up give_up against ditch ditched scrapped cancelled
        canceled out_of_scope stop_using stopped_using remove removes removed removing disable disables
        disabled skip skipped exclude excludes excluded reverted
    """,
    WordClass.WITHOUT: "without except excluding non",
    WordClass.INSTEAD_OF: "instead_of rather_than in_place_of as_opposed_to previously formerly away_from",
    WordClass.RATHER: "in_favour_of in_favor_of",
    WordClass.SWITCH: """
        switch switched switching migrate migrated migrating move moved moving change changed raised increased
        lowered reduced decreased bumped upgraded
    """,
    WordClass.REPLACE: "replace replaces replaced replacing supersedes superseded",
    WordClass.PREFER: "prefer prefers preferred favour favor",
    WordClass.AND: "and plus as_well_as",
    WordClass.BREAK: "but however whereas while which that where instead although though",
    WordClass.BECAUSE: "because since due_to as_it as_they so_that owing_to given_that thanks_to to_avoid reason",
    WordClass.THEREFORE: "so therefore hence thus",
}

GERMAN = {
    WordClass.FILLER: """
        der die das den dem des ein eine einen einem einer eines wir ich es sie man unser unsere auch immer
        alle ist sind war wird werden wurde wurden sein soll sollen muss müssen darf dürfen kann können hat
        haben verwenden verwendet verwende nutzen nutzt genutzt benutzen benutzt einsetzen eingesetzt setzen
        erfolgt bleibt bleiben sich
    """,
    WordClass.LINK: "in im an am auf für mit als bei beim per über zum zur um",
    WordClass.DIRECTION: "von vom zu nach",
    WordClass.DECIDE: "entschieden beschlossen entscheidung gewählt",
    WordClass.OR: "oder",
    WordClass.DENY: "nicht nie niemals kein keine keinen keinem keiner verworfen abgelehnt verboten vermeiden",
    WordClass.WITHOUT: "ohne",
    WordClass.INSTEAD_OF: "statt anstatt anstelle",
    WordClass.RATHER: "sondern",
    WordClass.AND: "und sowie",
    WordClass.BREAK: "aber dass jedoch",
    WordClass.BECAUSE: "weil wegen da denn aufgrund",
    WordClass.THEREFORE: "deshalb daher",
}

FRENCH = {
    WordClass.FILLER: """
        le la les l un une des du d nous on il elle ils ce cette ces notre nos se s est sont être sera
        seront a ont avons doit doivent faut utiliser utilise utilisons utilisé utilisée utilisés utilisées
        utilisent garder tous toutes toujours aussi fait
    """,
    WordClass.LINK: "de en dans pour avec par sur au aux comme à",
    WordClass.DIRECTION: "vers depuis",
    WordClass.DECIDE: "décidé décision choisi choisir adopté adopter retenu",
    WordClass.DENY: "ne n rejeté rejetée abandonné interdit éviter",
    WordClass.WITHOUT: "sans non",
    WordClass.NOT: "pas jamais aucun aucune",
    WordClass.INSTEAD_OF: "au_lieu plutôt_que plutôt_qu",
    WordClass.AND: "et",
    WordClass.OR: "ou",
    WordClass.BREAK: "mais que qui",
    WordClass.BECAUSE: "parce_que parce_qu car à_cause puisque en_raison",
    WordClass.THEREFORE: "donc",
}

SPANISH = {
    WordClass.FILLER: """
        el la los las un una unos unas lo se nuestro nuestra es son ser será está están debe deben hay ha
        hemos usar usa usan usamos usará usaremos utilizar utiliza utilizan utilizamos utilizará mantener
        todos todas siempre también
    """,
    WordClass.LINK: "de del en para con por como al mediante",
    WordClass.DIRECTION: "a desde hacia",
    WordClass.DECIDE: "decidimos decidido decidió decisión elegimos elegido adoptar",
    WordClass.DENY: "no nunca jamás ni ningún ninguna rechazado descartado descartamos prohibido evitar",
    WordClass.WITHOUT: "sin",
    WordClass.INSTEAD_OF: "en_lugar en_vez",
    WordClass.RATHER: "sino",
    WordClass.AND: "y",
    WordClass.OR: "o",
    WordClass.BREAK: "pero que",
    WordClass.BECAUSE: "porque ya_que debido",
    WordClass.THEREFORE: "así_que",
}

RUSSIAN = {
    WordClass.FILLER: """
        мы я это этот наш все всегда также быть будет будем будут должен должна должно должны нужно надо
        использовать используем используется используются использует используй применять применяем качестве
    """,
    WordClass.LINK: "в во для с со по как о об при через",
    WordClass.DIRECTION: "из от к на",
    WordClass.DECIDE: "решили решено решение выбрали выбран",
    WordClass.DENY: "не нет нельзя отказались отклонен отклонили запрещено избегать",
    WordClass.WITHOUT: "без кроме",
    WordClass.INSTEAD_OF: "вместо а_не",
    WordClass.AND: "и",
    WordClass.OR: "или",
    WordClass.BREAK: "но а что",
    WordClass.BECAUSE: "потому так_как поскольку из_за",
    WordClass.THEREFORE: "поэтому",
}

LANGUAGES = {"en": ENGLISH, "de": GERMAN, "fr": FRENCH, "es": SPANISH, "ru": RUSSIAN}

# Spellings that settle the language of a text too short to have telling function words.
SPELLING_HINTS = {"de": r"[äöüß]|(?:ieren|ungen|chern)\b", "fr": "[éèêàç]", "es": "[ñáíóú¿]"}

# Tried in order, after the English endings.
ENDINGS = {
    "de": "ungen ung ern est en er em et t n",
    "fr": "ement ation eront ent ons ez er ee ir e",
    "es": "aremos acion amos emos imos aran ando ado ada ido ida ara ar er ir an en a o",
    "ru": """
        иваться ываться аются яются ается яется ится ятся ются ется ться ами ями ого его ому ему ать ять ить
        еть аем яем ует ают ает ых их ой ей ый ий ая яя ое ее ые ие ов ев ам ям ах ях ом ем им ит ят ую ию
        ия ии а я о е ы и у ю ь
    """,
}

# Each line is one meaning. Inflected forms follow from stemming, irregular ones are listed.
SYNONYMS = """
    store save persist storage hold held
    delete erase deletion
    database db
    postgres postgresql
    kubernetes k8s
    javascript js
    typescript ts
    config configuration configure settings
    auth authentication authenticate
    docs documentation
    app application
    repo repository
    prod production
    dev development
    env environment
    max maximum at_most up_to no_more_than ≤ <= capped cap limit
    min minimum at_least no_less_than ≥ >=
    under below less_than fewer_than <
    above more_than greater_than >
    may might maybe perhaps optional optionally possibly
    allow permit
    enable turn_on turned_on
    show display shown
    send sent
    run ran execute
    write wrote written
    buy bought purchase
    pay paid payment
    begin start began
    finish complete
    fast quick
    large big
    deploy deployment
    encrypt encryption
    validate validation
    compress compression
    retry retries
    daily every_day each_day once_a_day
    nightly every_night each_night
    weekly every_week once_a_week
    monthly every_month once_a_month
    hourly every_hour
    second sec secs
    minute mins
    millisecond ms
    hour hr hrs
    centimetre centimeter cm
    millimetre millimeter mm
    kilometre kilometer km
    metre meter
    kilogram kg
    megabyte mb
    gigabyte gb
    percent %
    dollar usd $
    euro eur €
    colour color
    licence license
    only solely exclusively
    before prior_to
    person people
    child children
    index indices
    id ids identifier
"""

NUMBER_WORDS = {
    "one": "1", "two": "2", "three": "3", "four": "4", "five": "5", "six": "6", "seven": "7", "eight": "8",
    "nine": "9", "ten": "10", "twelve": "12", "twenty": "20", "thirty": "30", "sixty": "60", "zero": "0",
}  # fmt: skip

# Adding one of these weakens or reverses a statement instead of elaborating it.
HEDGES = "may some off out unless rarely かもしれない"

# A rejection that is an action of its own: removing a thing is not disabling it.
DISTINCT_REJECTIONS = "remove disable skip"

QUESTION_WORDS = """
    why what when where who whom whose which how tell me show find anything something happened vs
    warum wieso was wann wo wer wie welche welcher pourquoi quoi quand où comment quel quelle qu
    qué cuándo dónde cómo cuál quién почему зачем когда где кто какой какая какие
"""

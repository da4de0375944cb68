"""What a word does in a sentence: the terms in which the word tables are written."""

from enum import Enum, auto


class WordClass(Enum):
    CONTENT = auto()
    NAME = auto()  # content that no paraphrase would replace: a product, an identifier, a number
    FILLER = auto()  # articles, pronouns, empty verbs
    AUXILIARY = auto()  # makes a following "not" deny the subject too
    LINK = auto()  # prepositions and particles
    DIRECTION = auto()  # links whose two sides cannot be exchanged
    USE = auto()  # a light verb: the content is in its object
    DECIDE = auto()  # filler that marks the point of a note
    NARRATE = auto()  # content in a statement, but mere storytelling in a note
    NOT = auto()  # denies its clause after an auxiliary, otherwise what follows
    DENY = auto()  # denies its whole clause
    REJECT = auto()  # denies its object, or its subject when passive
    WITHOUT = auto()  # denies what follows
    INSTEAD_OF = auto()  # what follows lost to the rest
    RATHER = auto()  # what precedes lost to the rest
    SWITCH = auto()  # "from" will introduce what lost
    SWITCHED = auto()  # ends a clause in which "from" followed what lost
    REPLACE = auto()
    PREFER = auto()  # "over" will introduce what lost
    AND = auto()  # joins clauses or nouns
    WITH = auto()  # joins nouns only
    OR = auto()
    BREAK = auto()
    STOP = auto()  # ends a sentence
    BECAUSE = auto()  # a reason or circumstance follows
    THEREFORE = auto()  # a reason precedes

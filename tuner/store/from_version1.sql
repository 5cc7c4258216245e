-- Makes a database of version 1 one of version 2, in the caller's transaction.
PRAGMA user_version = 2;

ALTER TABLE trials ADD COLUMN checker INTEGER NOT NULL DEFAULT 0;
ALTER TABLE trials ADD COLUMN thorough INTEGER NOT NULL DEFAULT 0;

-- Version 1 named the dialect's prelude as a part of the compiler.
UPDATE OR IGNORE targets SET compiler = substr(compiler, 1, instr(compiler, ', prelude ') - 1)
WHERE instr(compiler, ', prelude ');

CREATE TABLE verdicts (
    variant INTEGER NOT NULL REFERENCES variants,
    config TEXT NOT NULL,
    target INTEGER NOT NULL REFERENCES targets,
    reach TEXT NOT NULL,
    guard TEXT NOT NULL,
    detail TEXT NOT NULL,
    checker INTEGER NOT NULL,
    rules TEXT NOT NULL,
    created TEXT NOT NULL,
    PRIMARY KEY (variant, config, target)
);

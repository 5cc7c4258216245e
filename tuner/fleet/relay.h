/* What every rank but 0 does: runs the workers that rank 0 asks for, and passes on their replies.
 */
#pragma once

/* Serves until rank 0 ends the job, or an interrupt. Gives the exit status. */
int relay_main(void);

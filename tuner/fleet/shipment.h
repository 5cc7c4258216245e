/* Takes the user's files from rank 0 to ranks that share no file system with it. */
#pragma once

#include "tuner/fleet/fleet.h"

/* Sends every file that has been read, and the data files, to each rank that has a placed device.
 */
ktune_status shipment_send(const fleet *fleet);

/* Holds what came in memory, for the workers that start from now on. */
ktune_status shipment_receive(const letter *letter);

/* Detects a job in which only some ranks have Sluice. The others run the library's own MPI-IO, whose
 * collective calls do not match ours, so an open would deadlock. */
#pragma once

/* In MPI_Init, on every rank that has Sluice. Aborts the job if the next rank does not call it in time. */
void sluice_check_peer_activation();

import { type DragEvent, useState } from 'react'
import type { MemberId } from '../../wire/MemberId'

const TYPE = 'application/x-council-member'

export const dragMember = (id: MemberId) => ({
  draggable: true,
  onDragStart: (event: DragEvent) => event.dataTransfer.setData(TYPE, id),
})

/** The props of an element that members can be dropped on. The host's own file drop never hears of it. */
export function useMemberDrop(onDrop: (id: MemberId) => void) {
  const [over, setOver] = useState(false)
  const claim = (event: DragEvent) => {
    if (!event.dataTransfer.types.includes(TYPE)) return false
    event.preventDefault()
    event.stopPropagation()
    return true
  }
  return {
    'data-over': over,
    onDragOver: (event: DragEvent) => setOver(claim(event)),
    onDragLeave: () => setOver(false),
    onDrop(event: DragEvent) {
      setOver(false)
      if (claim(event)) onDrop(event.dataTransfer.getData(TYPE))
    },
  }
}
